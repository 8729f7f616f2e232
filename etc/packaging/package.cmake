# The .deb and the .rpm, which CPack builds from the install rules.

# Both kinds of package make the user in the same way, and stop the same units when they are removed.
file(READ ${etc}/packaging/setup.sh setup)
string(REGEX REPLACE "^# shellcheck[^\n]*\n# " "" setup "${setup}")
file(GLOB units RELATIVE ${etc}/systemd ${etc}/systemd/*.timer ${etc}/systemd/*.socket ${etc}/systemd/*.service)
# A template cannot be stopped by name, and a renewal that is under way should finish.
list(FILTER units EXCLUDE REGEX "@|^wxtoken-refresh.service$")
list(JOIN units " " units)
set(scripts ${PROJECT_BINARY_DIR}/package-scripts)
foreach(script debian/postinst debian/prerm debian/postrm rpm/post.sh rpm/preun.sh)
  configure_file(${etc}/${script} ${scripts}/${script} @ONLY)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/stage.cmake)

# The project has no mailbox, and the format demands an address.
set(CPACK_PACKAGE_CONTACT "wxtoken maintainers <maintainers@wxtoken.invalid>")
set(CPACK_PACKAGE_DESCRIPTION "\
wxtoken keeps one access token for each WeChat, WeCom or OAuth 2 app in Redis,
renews it from a timer, and prints it for any script or service that asks.
It rides out failures of the issuer and of Redis, and can run a command under
a lock that all hosts respect. There is no daemon.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_VERSION ${PROJECT_VERSION})
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, passwd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "fcgiwrap, nginx, redis-server")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${scripts}/debian/postinst ${scripts}/debian/prerm ${scripts}/debian/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

if(WXTOKEN_STATIC)
  string(REPLACE x86_64 amd64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR})
  string(REPLACE aarch64 arm64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${CPACK_DEBIAN_PACKAGE_ARCHITECTURE})
else()
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # dpkg-shlibdeps cannot see these, which are loaded on first use.
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libcurl4 (>= 7.80), libexpat1, libssl3")
endif()

# Only the static binary is made into an .rpm.
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_PACKAGE_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_LICENSE "Not chosen")
set(CPACK_RPM_PACKAGE_VENDOR "wxtoken maintainers")
set(CPACK_RPM_PACKAGE_AUTOREQPROV no)
set(CPACK_RPM_PACKAGE_REQUIRES ca-certificates)
set(CPACK_RPM_PACKAGE_REQUIRES_POST "/usr/sbin/useradd, coreutils")
set(CPACK_RPM_POST_INSTALL_SCRIPT_FILE ${scripts}/rpm/post.sh)
set(CPACK_RPM_PRE_UNINSTALL_SCRIPT_FILE ${scripts}/rpm/preun.sh)
# rpmbuild must leave the binary as it is, and add no links to it.
set(CPACK_RPM_SPEC_MORE_DEFINE "%define __os_install_post %{nil}\n%define _build_id_links none")
# These directories belong to other packages.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/lib/systemd /usr/lib/systemd/system /usr/lib/sysusers.d /usr/lib/tmpfiles.d
    /usr/share/bash-completion /usr/share/bash-completion/completions /usr/share/man /usr/share/man/man1
    /usr/share/man/man5 /usr/share/zsh /usr/share/zsh/site-functions)

include(CPack)
