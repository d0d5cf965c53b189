# Writes OUTPUT, a C++ file that holds the files PATHS of FOLDER. See prelude_files.h.
set(entries "")
foreach(path IN LISTS PATHS)
  file(READ ${FOLDER}/${path} text)
  string(APPEND entries "      {\"${path}\"sv, R\"prelude(${text})prelude\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"frontend/prelude_files.h\"

std::span<const braze::frontend::PreludeFile> braze::frontend::prelude_files() {
  using namespace std::string_view_literals;
  static constexpr PreludeFile kFiles[] = {
${entries}  };
  return kFiles;
}
")
