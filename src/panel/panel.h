/* What the daemon's page and the fleet's share, compiled in. Each file ends with a zero. */
#ifndef CUZK_PANEL_PANEL_H
#define CUZK_PANEL_PANEL_H

extern const unsigned char cuzk_page_icon_svg[], cuzk_page_page_css[];

/* The panel that draws a /status document. */
extern const unsigned char cuzk_page_panel_css[], cuzk_page_panel_js[];

#endif
