# Installs the terms of what the binaries hold of others' code, from where Debian keeps them.
function(install_notices folder)
  foreach(package llvm-19-dev libcli11-dev libeigen3-dev libfmt-dev libminizip-dev nlohmann-json3-dev ${ARGN})
    file(REAL_PATH /usr/share/doc/${package}/copyright terms)
    install(FILES ${terms} DESTINATION ${folder} RENAME ${package} OPTIONAL)
  endforeach()
endfunction()
