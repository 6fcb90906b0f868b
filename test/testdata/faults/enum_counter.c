enum level { FIRST, LAST = 1000000 };
double a[LAST];
void f(void) {
    for (enum level c = FIRST; c < LAST; c++) a[c] = c;
}
int main(void) { f(); return a[7] != 7; }
