# Writes the file INPUT as the C array SYMBOL in OUTPUT, with a zero after its last byte.
file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE ${OUTPUT} "#include <stddef.h>
const unsigned char ${SYMBOL}[] = {${bytes}0};
const size_t ${SYMBOL}_length = sizeof ${SYMBOL} - 1;
")
