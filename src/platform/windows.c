/* platform.h for Windows. The program's manifest makes UTF-8 the code page of its arguments, variables and paths. */
#include "platform/platform.h"

#ifdef _WIN32

#include <ctype.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

/* This must follow windows.h, which uv.h includes. */
#include <wincrypt.h>

void platform_start(void)
{
    /* In text mode, the C library rewrites line ends and stops reading at the byte 26. */
    _set_fmode(_O_BINARY);
    for (int descriptor = 0; descriptor <= 2; descriptor++)
        _setmode(descriptor, _O_BINARY);
    setvbuf(stderr, NULL, _IONBF, 0);
    SetConsoleOutputCP(CP_UTF8);
}

static bool is_separator(char byte)
{
    return byte == '/' || byte == '\\';
}

bool path_is_absolute(const char *path)
{
    return is_separator(path[0]) || (isalpha((unsigned char)path[0]) && path[1] == ':' && is_separator(path[2]));
}

bool path_has_windows_syntax(const char *path, size_t len)
{
    return (len > 1 && path[1] == ':') || memchr(path, '\\', len);
}

const char platform_home_variable[] = "USERPROFILE";

const struct user_folder_place platform_user_folders[] = {
    [FOLDER_CONFIG] = {"APPDATA", "AppData/Roaming"},
    [FOLDER_DATA] = {"APPDATA", "AppData/Roaming"},
    [FOLDER_STATE] = {"LOCALAPPDATA", "AppData/Local"},
};

static bool store_holds(HCERTSTORE store, const CERT_CONTEXT *certificate)
{
    const CERT_CONTEXT *found =
        store ? CertFindCertificateInStore(store, X509_ASN_ENCODING, 0, CERT_FIND_EXISTING, certificate, NULL) : NULL;
    CertFreeCertificateContext(found);
    return found != NULL;
}

/* The store also holds roots that are trusted only for other purposes, such as signing code. */
static bool vouches_for_servers(const CERT_CONTEXT *certificate)
{
    DWORD size = 0;
    CERT_ENHKEY_USAGE *usage = CertGetEnhancedKeyUsage(certificate, 0, NULL, &size) ? malloc(size) : NULL;
    bool known = usage && CertGetEnhancedKeyUsage(certificate, 0, usage, &size);
    /* An empty list means every purpose with this error code, and none without it. */
    bool vouches = known && usage->cUsageIdentifier == 0 && GetLastError() == (DWORD)CRYPT_E_NOT_FOUND;
    for (DWORD i = 0; known && i < usage->cUsageIdentifier; i++)
        vouches |= strcmp(usage->rgpszUsageIdentifier[i], szOID_PKIX_KP_SERVER_AUTH) == 0;
    free(usage);
    return vouches;
}

static const char root_store[] = "the Windows certificate store";

const char *platform_roots(void)
{
    return root_store;
}

bool platform_read_root_store(const char *name, void (*add)(void *context, const char *pem), void *context)
{
    if (name != root_store)
        return false;
    HCERTSTORE roots = CertOpenSystemStoreA(0, "ROOT"), distrusted = CertOpenSystemStoreA(0, "Disallowed");
    for (const CERT_CONTEXT *root = NULL; roots && (root = CertEnumCertificatesInStore(roots, root));) {
        char pem[16384];
        DWORD size = sizeof pem;
        if (vouches_for_servers(root) && !store_holds(distrusted, root) &&
            CryptBinaryToStringA(root->pbCertEncoded, root->cbCertEncoded, CRYPT_STRING_BASE64HEADER, pem, &size))
            add(context, pem);
    }
    CertCloseStore(roots, 0);
    CertCloseStore(distrusted, 0);
    return true;
}

/* Batch files are left out, because only a shell can run them. */
const struct program_search platform_program_search = {';', ".exe", ""};

bool file_is_program(const char *path)
{
    DWORD attributes = GetFileAttributesA(path);
    return attributes != INVALID_FILE_ATTRIBUTES && !(attributes & FILE_ATTRIBUTE_DIRECTORY);
}

/* A detached child would open a console window for each program that it starts. */
const unsigned process_group_spawn_flags = UV_PROCESS_WINDOWS_HIDE;

struct process_group process_group_open(int leader)
{
    struct process_group group = {leader, CreateJobObjectA(NULL, NULL)};
    HANDLE process = OpenProcess(PROCESS_SET_QUOTA | PROCESS_TERMINATE, FALSE, (DWORD)leader);
    if (process) {
        AssignProcessToJobObject(group.job, process);
        CloseHandle(process);
    }
    return group;
}

/* Windows cannot ask a process to end. Before force is used, it can only notice that its pipes have closed. */
void process_group_end(const struct process_group *group, bool force)
{
    if (force)
        TerminateJobObject(group->job, EXIT_FAILURE);
}

bool process_group_is_empty(const struct process_group *group)
{
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts = {0};
    QueryInformationJobObject(group->job, JobObjectBasicAccountingInformation, &counts, sizeof counts, NULL);
    return counts.ActiveProcesses == 0;
}

void process_group_close(struct process_group *group)
{
    if (group->job)
        CloseHandle(group->job);
    group->job = NULL;
}

ssize_t pipe_read_now(int descriptor, void *space, size_t size)
{
    HANDLE pipe = uv_get_osfhandle(descriptor);
    DWORD held = 0, got = 0;
    if (!PeekNamedPipe(pipe, NULL, 0, NULL, &held, NULL) || held == 0)
        return 0;
    /* The low bit of the event keeps this read's completion away from libuv's completion port. */
    HANDLE event = CreateEventA(NULL, TRUE, FALSE, NULL);
    OVERLAPPED request = {.hEvent = (HANDLE)((uintptr_t)event | 1)};
    if (ReadFile(pipe, space, (DWORD)MIN(size, held), NULL, &request) || GetLastError() == ERROR_IO_PENDING)
        GetOverlappedResult(pipe, &request, &got, TRUE);
    CloseHandle(event);
    return got;
}

#endif
