/* Finds characters that a person does not see but a model reads: Unicode tags, bidirectional controls, and runs of
 * zero-width characters. Emoji sequences and the marks that right-to-left scripts need do not count. */
#pragma once

#include "base/buf.h"

bool hidden_text_in(struct str text);
/* Appends the text with each such character as \u{XXXX}. Of a long run, only the start and the count are written. */
void hidden_text_escape(struct buf *out, struct str text);
