/* Answers with a downloaded file in constant memory. A zip is listed, or its member "path" is unpacked, and so is a
 * file that is compressed with gzip. What results is shown as ops/preview.h describes. */
#pragma once

#include "ops/preview.h"

extern const struct param param_member_path;

#define DOWNLOAD_PARAMS LINE_WINDOW_PARAMS, &param_preview_grep, &param_member_path, &param_max_bytes

/* From the call's arguments. It fails the call if they are wrong. */
struct download *download_new(struct call *call);
/* Its context is the download. */
extern const struct sink download_sink;
/* After the fetch, for a reply that is open. It takes over the call's state. */
struct next reply_download(struct call *call, struct download *download);
