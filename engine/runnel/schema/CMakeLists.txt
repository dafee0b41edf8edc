pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8)
target_link_libraries(runnel_core PRIVATE PkgConfig::pcre2)

target_sources(runnel_core PRIVATE
  arithmetic.cpp branches.cpp breach.cpp calendar.cpp compiler.cpp explanation.cpp
  lowered_keywords.cpp lowering.cpp pattern.cpp pattern_dialect.cpp
  planner.cpp references.cpp schema.cpp speller.cpp validator.cpp verdicts.cpp word_table.cpp)
