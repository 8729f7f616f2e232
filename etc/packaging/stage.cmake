# Run by CPack on the installed files, to add what a package needs beyond `cmake --install`.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(doc ${share}/doc/wxtoken)
file(GLOB to_compress ${share}/man/*/*)

# The licences of the code that is compiled in ask that their notices go with the binary.
if(CPACK_WXTOKEN_NOTICES)
  file(COPY ${CPACK_WXTOKEN_NOTICES} DESTINATION ${doc})
else()
  file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/libraries.txt libraries REGEX "^[a-z][^ ]+ +all ")
  list(TRANSFORM libraries REPLACE " .*" "")
  foreach(library IN LISTS libraries)
    file(READ /usr/share/doc/${library}/copyright notice)
    file(APPEND ${doc}/THIRD-PARTY-NOTICES.txt "======== ${library} ========\n\n${notice}\n\n")
  endforeach()
endif()

if(CPACK_GENERATOR STREQUAL DEB)
  set(debian ${CMAKE_CURRENT_LIST_DIR}/../debian)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  file(COPY ${debian}/copyright DESTINATION ${doc})
  string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
  configure_file(${debian}/changelog.in ${doc}/changelog @ONLY)
  list(APPEND to_compress ${doc}/changelog)
endif()

execute_process(COMMAND gzip -9n ${to_compress} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
