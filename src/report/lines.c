#include "report/lines.h"

#include <string.h>

char *lines_next(struct lines *lines)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (lines->number == 0 && strncmp(lines->rest, byte_order_mark, strlen(byte_order_mark)) == 0)
        lines->rest += strlen(byte_order_mark);
    char *line = lines->rest;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    lines->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    lines->number++;
    *end = '\0';
    return line;
}

char *trim_blanks(char *string)
{
    string += strspn(string, " \t");
    char *end = string + strlen(string);
    while (end > string && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    return string;
}
