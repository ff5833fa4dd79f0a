/* The last look at a reply before it leaves: this server's tokens are redacted, and hidden text is shown. */
#pragma once

#include "engine/call.h"

void screen_reply(struct call *call);
