/* Stops a write until the person behind the client has confirmed it.
 *
 * The engine does not wait for the answer. The call ends before anything is written, with a question in its reply. If
 * the client can ask and the person agrees, the call is run again with that question as `confirmed`. */
#pragma once

#include "engine/call.h"

/* What the guards know about one invocation. Its children share it. */
struct clearance {
    const char *confirmed;        /* a line for each concern that the person has accepted, or NULL */
    struct buf question;          /* a line for each that they have yet to */
    struct buf advice;            /* for a client that cannot ask */
    bool is_asking;               /* the call ended for want of an answer, and for nothing else */
    struct buf repositories;      /* that it may write to, a line each */
    const char *fresh_writers_of; /* the repository whose writers are being read in this very call, or NULL */
};

/* Returns true if the person has confirmed `concern`, a sentence on one line. Otherwise it joins the question.
 * `setting` says how the operator allows such a write without asking. */
bool concern_is_confirmed(struct call *call, const char *concern, const char *setting);
/* Fails the call with the question, and returns false, if there is one. */
bool concerns_are_settled(struct call *call);
void clearance_free(struct clearance *clearance);
