find_package(Eigen3 3.4 REQUIRED NO_MODULE)

# Part of the runtime, but the only part that sees Eigen.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(braze_linalg OBJECT ${sources})
target_include_directories(braze_linalg PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(braze_linalg PRIVATE Eigen3::Eigen fmt::fmt)
target_compile_definitions(braze_linalg PRIVATE EIGEN_NO_DEBUG EIGEN_NO_IO EIGEN_MPL2_ONLY)
# A complex product need not look for infinities that its NaNs may stand for.
set_source_files_properties(fourier.cpp PROPERTIES COMPILE_OPTIONS -fcx-limited-range)
target_sources(braze_runtime PRIVATE $<TARGET_OBJECTS:braze_linalg>)
