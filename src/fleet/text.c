#include "fleet/text.h"

#include <stdarg.h>
#include <stdio.h>

void cuzk_print_into(char *out, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out, size, format, arguments);
    va_end(arguments);
}
