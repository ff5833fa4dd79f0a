#include "platform/terminal.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

/* A terminal in raw mode leaves line editing to the program. */
enum { CONTROL_C = 3, CONTROL_D = 4, CONTROL_U = 21, RUBOUT = 127 };

struct line {
    char *text;
    size_t size, len;
    int status;
    char key;
};

/* Returns false when the line has ended. One that is too long is read to its end, so that no part reaches the shell. */
static bool take_key(struct line *line, int key)
{
    if (key == CONTROL_C)
        line->status = UV_ECANCELED;
    if (key == CONTROL_C || key == CONTROL_D || key == '\r' || key == '\n' || key == EOF)
        return false;
    if (key == CONTROL_U)
        line->len = 0;
    else if (key == RUBOUT || key == '\b')
        line->len -= line->len > 0;
    else if (line->len + 1 < line->size)
        line->text[line->len++] = (char)(key ? key : ' ');
    else
        line->status = UV_E2BIG;
    return true;
}

static void on_allocate(uv_handle_t *terminal, size_t suggested, uv_buf_t *space)
{
    (void)suggested;
    *space = uv_buf_init(&((struct line *)terminal->data)->key, 1);
}

static void on_key(uv_stream_t *terminal, ssize_t got, const uv_buf_t *space)
{
    if (got != 0 && !take_key(terminal->data, got < 0 ? EOF : (unsigned char)*space->base))
        uv_read_stop(terminal);
}

static void read_terminal(const char *prompt, struct line *line)
{
    uv_loop_t loop;
    uv_tty_t terminal;
    if ((line->status = uv_loop_init(&loop)) < 0)
        return;
    if ((line->status = uv_tty_init(&loop, &terminal, STDIN_FILENO, 0)) == 0) {
        terminal.data = line;
        if ((line->status = uv_tty_set_mode(&terminal, UV_TTY_MODE_RAW)) == 0) {
            (void)fputs(prompt, stderr);
            uv_read_start((uv_stream_t *)&terminal, on_allocate, on_key);
            uv_run(&loop, UV_RUN_DEFAULT);
            uv_tty_set_mode(&terminal, UV_TTY_MODE_NORMAL);
            (void)fputc('\n', stderr);
        }
        uv_close((uv_handle_t *)&terminal, NULL);
        uv_run(&loop, UV_RUN_DEFAULT);
    }
    uv_loop_close(&loop);
}

int terminal_read_secret(const char *prompt, char *text, size_t size)
{
    struct line line = {text, size};
    if (uv_guess_handle(STDIN_FILENO) == UV_TTY)
        read_terminal(prompt, &line);
    else
        while (line.status == 0 && take_key(&line, getchar()))
            continue;
    text[line.len] = '\0';
    return line.status;
}
