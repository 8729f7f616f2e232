# What `cmake --install` puts below the prefix. Nothing goes into /etc: the examples are the administrator's to copy.
include(GNUInstallDirs)
set(etc ${CMAKE_CURRENT_LIST_DIR})
set(examples ${CMAKE_INSTALL_DOCDIR}/examples)

install(TARGETS wxtoken)
install(FILES man/wxtoken.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES man/wxtoken.toml.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES ${etc}/completion/wxtoken.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME wxtoken)
install(FILES ${etc}/completion/_wxtoken DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

# systemd looks in lib/, whatever the architecture's library directory is.
install(DIRECTORY ${etc}/systemd/ DESTINATION lib/systemd/system PATTERN *.conf EXCLUDE)
install(FILES ${etc}/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME wxtoken.conf)
install(FILES ${etc}/systemd/tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME wxtoken.conf)

file(GLOB documents CONFIGURE_DEPENDS README*.md CHANGELOG.md)
file(GLOB guides CONFIGURE_DEPENDS docs/*.md)
install(FILES ${documents} TYPE DOC)
install(FILES ${guides} DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs)

# All else in etc/ is an example.
install(DIRECTORY ${etc}/ DESTINATION ${examples} USE_SOURCE_PERMISSIONS
        REGEX "/etc/(completion|debian|install.cmake|packaging|rpm|systemd)$" EXCLUDE)
