// Stands in for Git Bash, which cannot start a program under wine. It hands the line after `-c` to
// `cmd`, which is enough for our hooks, as their line means the same to both.
#include <process.h>
#include <stdlib.h>
#include <wchar.h>

int wmain(int count, wchar_t **arguments) {
    static wchar_t quoted[32768];
    _snwprintf(quoted, 32767, L"\"%ls\"", arguments[count - 1]);
    return (int)_wspawnl(_P_WAIT, _wgetenv(L"ComSpec"), L"cmd", L"/d", L"/s", L"/c", quoted, NULL);
}
