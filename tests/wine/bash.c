// Stands in for Git Bash, which cannot start a program under wine. It hands the line after `-c` to
// `cmd`. That is enough for our hooks: but for its `; exit 0`, their line means the same to both.
#include <process.h>
#include <stdlib.h>
#include <wchar.h>

int wmain(int count, wchar_t **arguments) {
    static wchar_t quoted[32768];
    wchar_t *line = arguments[count - 1], *succeed = wcsstr(line, L"; exit 0");
    if (succeed) *succeed = 0;
    _snwprintf(quoted, 32767, L"\"%ls\"", line);
    int code = _wspawnl(_P_WAIT, _wgetenv(L"ComSpec"), L"cmd", L"/d", L"/s", L"/c", quoted, NULL);
    return succeed ? 0 : code;
}
