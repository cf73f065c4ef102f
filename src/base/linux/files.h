#pragma once

#include "base/platform.h"

/* With a standard stream closed, a new file would take its number and receive what is printed. This moves it. */
platform_file keep_clear_of_streams(platform_file file);
