#include "net/failure.h"

#include <stdarg.h>
#include <stdio.h>

struct net_failure *net_fail(struct net_failure *failure, enum net_fault fault, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    failure->fault = fault;
    failure->request_sent = false;
    (void)vsnprintf(failure->text, sizeof failure->text, format, arguments);
    va_end(arguments);
    return failure;
}
