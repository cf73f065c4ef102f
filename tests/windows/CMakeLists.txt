add_test_program(windows_helper helper.c .)
target_link_options(windows_helper PRIVATE -municode)
add_test_program(windows_host host.c . spvsan::spvsan)
