/* The status page's own files, compiled in. Each ends with a zero. */
#ifndef CUZK_SERVER_PAGE_PAGE_H
#define CUZK_SERVER_PAGE_PAGE_H

#include "panel/panel.h"

extern const unsigned char cuzk_page_index_html[], cuzk_page_page_js[];

#endif
