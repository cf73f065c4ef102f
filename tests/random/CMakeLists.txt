if(TARGET gpu_harness)
    add_test_program(random_host host.c . gpu_harness)
endif()
