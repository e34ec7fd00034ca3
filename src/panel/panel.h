/* What the daemon's page and the fleet's share, compiled in. Each file ends with a zero. */
#ifndef CUZK_PANEL_PANEL_H
#define CUZK_PANEL_PANEL_H

extern const unsigned char cuzk_page_icon_svg[], cuzk_page_page_css[];

/* The panel that draws a /status document. */
extern const unsigned char cuzk_page_panel_css[], cuzk_page_panel_js[];

/* A Content-Security-Policy: nothing from elsewhere, nothing inline, and no string can become markup. */
#define CUZK_PAGE_POLICY                                                                                               \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "   \
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

#endif
