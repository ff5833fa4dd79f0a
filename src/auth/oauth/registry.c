#include "auth/oauth/registry.h"

#include "auth/oauth/display_name.h"
#include "auth/oauth/grants.h"
#include "auth/oauth/syntax.h"
#include "base/json_write.h"
#include "base/suggest.h"
#include "base/timestamp.h"
#include "forge/forge.h"

enum { MAX_REDIRECT_URIS = 10, REGISTRATIONS_PER_HOUR = 60 };
/* Some clients, such as ChatGPT, register once and keep their id for good, so only these limits end a registration. */
enum { MAX_NEW_CLIENTS = 10000, MAX_AUTHORIZED_CLIENTS = 100000 };

static struct str display_name(struct arena *arena, struct str given)
{
    return str_of(name_for_display(arena, given, "An unnamed app"));
}

/* NULL when there is nothing wrong with them. */
static const char *redirects_error(struct arena *arena, const struct json *uris)
{
    if (!json_is(uris, JSON_ARRAY) || uris->count == 0 || uris->count > MAX_REDIRECT_URIS)
        return arena_printf(arena, "redirect_uris must list 1 to %d URIs", MAX_REDIRECT_URIS);
    json_each (uri, uris)
        if (redirect_parse(arena, json_text(uri)).kind == REDIRECT_INVALID)
            return arena_printf(arena,
                                "The redirect URI %s must be https, http on loopback, or an app's own scheme, with no "
                                "user or fragment and at most %d bytes",
                                quoted(arena, json_text(uri)), REDIRECT_MAX_BYTES);
    return NULL;
}

struct registration {
    struct oauth_request *request;
    struct buf *response;
};

static void on_registered(void *context, int64_t result)
{
    const struct registration *registration = context;
    if (oauth_check_written(registration->request, result))
        exchange_reply_json(registration->request->exchange, HTTP_STATUS_CREATED, registration->response);
}

/* Keeps the `most` clients that were last active, among those that were authorized or those that were not. */
static void drop_oldest_clients(struct transaction *transaction, bool authorized, int64_t most)
{
    transaction_add(transaction,
                    "DELETE FROM clients WHERE rowid IN (SELECT rowid FROM clients WHERE authorized = ?"
                    " ORDER BY last_active DESC, rowid DESC LIMIT -1 OFFSET ?)",
                    SQL_VALUES(SQL_INT(authorized), SQL_INT(most)));
}

static void add_client(struct oauth_request *request, const struct json *uris)
{
    struct arena *arena = request->arena;
    struct buf *uris_text = arena_buf(arena), *out = arena_buf(arena);
    struct str id = str_of(token_generate(arena, "")), name = display_name(arena, oauth_field(request, "client_name"));
    int64_t now = timestamp_now();
    json_open(out, '{');
    json_put_str(out, "client_id", id);
    json_put_int(out, "client_id_issued_at", now);
    json_put_str(out, "client_name", name);
    json_put(out, "redirect_uris", uris);
    json_put_cstr(out, "token_endpoint_auth_method", "none");
    json_put_words(out, "grant_types", WORDS("authorization_code", "refresh_token"));
    json_put_words(out, "response_types", WORDS("code"));
    json_close(out, '}');

    json_add(uris_text, uris);
    struct transaction *transaction = transaction_begin(request->auth->store);
    drop_oldest_clients(transaction, false, MAX_NEW_CLIENTS - 1);
    drop_oldest_clients(transaction, true, MAX_AUTHORIZED_CLIENTS);
    transaction_add(transaction, "INSERT INTO clients (id, name, redirect_uris, last_active) VALUES (?, ?, ?, ?)",
                    SQL_VALUES(SQL_TEXT(id), SQL_TEXT(name), SQL_TEXT(buf_str(uris_text)), SQL_INT(now)));
    struct registration *registration = ARENA_MAKE(arena, struct registration, request, out);
    transaction_commit(transaction, arena, on_registered, registration);
}

void endpoint_register(struct oauth_request *request)
{
    const struct json *uris = json_get(request->form, "redirect_uris");
    const char *fault = redirects_error(request->arena, uris);
    if (!oauth_settings(request->engine)->registration)
        oauth_fail(request, HTTP_STATUS_NOT_FOUND, "invalid_request", "The operator has turned registration off");
    else if (fault)
        oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_redirect_uri", fault);
    else if (oauth_check_rate(request, &request->auth->registrations,
                              auth_client_address(request->auth, request->exchange),
                              (struct rate){REGISTRATIONS_PER_HOUR, HOUR}))
        add_client(request, uris);
}

struct lookup {
    struct oauth_request *request;
    struct oauth_client client;
    void (*on_found)(struct oauth_request *request, const struct oauth_client *client);
};

static void refuse_client(struct oauth_request *request, const char *message)
{
    oauth_fail(request, HTTP_STATUS_BAD_REQUEST, "invalid_client", message);
}

static void on_document(void *context, const struct json_response *response)
{
    struct lookup *lookup = context;
    struct oauth_request *request = lookup->request;
    struct oauth_client *client = &lookup->client;
    client->name = display_name(request->arena, json_get_str(response->json, "client_name"));
    client->redirect_uris = json_get(response->json, "redirect_uris");
    if (response->status != HTTP_STATUS_OK)
        refuse_client(request, arena_printf(request->arena, "The app's metadata document could not be fetched: %s",
                                            response->summary));
    else if (!str_equal(json_get_str(response->json, "client_id"), client->id) ||
             !json_is(client->redirect_uris, JSON_ARRAY))
        refuse_client(request,
                      "The app's metadata document must be JSON, with its own URL as client_id, and redirect_uris");
    else if (oauth_check_config(request))
        lookup->on_found(request, client);
}

static void fetch_document(struct lookup *lookup)
{
    struct oauth_request *request = lookup->request;
    struct str id = lookup->client.id;
    struct url url;
    if (redirect_parse(request->arena, id).kind == REDIRECT_INVALID || !url_parse(request->arena, id, &url) ||
        strcmp(url.target, "/") == 0 || strstr(url.target, "/../") || strstr(url.target, "/./")) {
        refuse_client(request, "The app's client_id is not the plain URL of a metadata document");
    } else if (!words_contain(oauth_settings(request->engine)->metadata_hosts, url.authority)) {
        refuse_client(request,
                      arena_printf(request->arena,
                                   "The app is published by %s, which is not among this server's metadataHosts",
                                   url.authority));
    } else {
        lookup->client.publisher = url.authority;
        fetch_json(request->arena, upstream_forge(request->engine)->http, (struct http_request){HTTP_GET, url},
                   on_document, lookup);
    }
}

static bool names_document(struct str id)
{
    return str_starts(id, "https://");
}

static const struct json *find_registered(struct oauth_request *request, struct str id)
{
    return store_query(request->auth->store, request->arena, "SELECT name, redirect_uris FROM clients WHERE id = ?",
                       SQL_VALUES(SQL_TEXT(id)));
}

void registry_find(struct oauth_request *request, struct str id,
                   void (*on_found)(struct oauth_request *request, const struct oauth_client *client))
{
    if (names_document(id)) {
        fetch_document(ARENA_MAKE(request->arena, struct lookup, request, {id}, on_found));
        return;
    }
    const struct json *rows = find_registered(request, id), *row = json_first(rows);
    if (row)
        on_found(request, &(struct oauth_client){id, display_name(request->arena, json_get_str(row, "name")), NULL,
                                                 json_parse(request->arena, json_get_str(row, "redirect_uris"), NULL)});
    else if (oauth_check_store(request, rows))
        refuse_client(request, "The app is not registered here. Remove this server from the app, and add it again");
}

bool registry_is_unknown(struct oauth_request *request, struct str id)
{
    const struct json *rows = names_document(id) ? NULL : find_registered(request, id);
    return rows && rows->count == 0;
}

void registry_mark_authorized(struct transaction *transaction, struct str id)
{
    transaction_add(transaction, "UPDATE clients SET authorized = 1, last_active = ? WHERE id = ?",
                    SQL_VALUES(SQL_INT(timestamp_now()), SQL_TEXT(id)));
}
