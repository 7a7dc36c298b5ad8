add_subdirectory(html)
lockstep_library(report COLD USES setup)
target_link_libraries(lockstep_report PUBLIC nlohmann_json::nlohmann_json)
target_compile_definitions(lockstep_report PUBLIC LOCKSTEP_VERSION="${PROJECT_VERSION}")
