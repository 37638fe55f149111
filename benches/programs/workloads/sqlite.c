// Fills, indexes, joins and thins out a table in memory.
#include <stdio.h>

typedef struct sqlite3 sqlite3;
int sqlite3_open(const char *, sqlite3 **);
int sqlite3_exec(sqlite3 *, const char *, int (*)(void *, int, char **, char **), void *, char **);

static int show(void *unused, int count, char **values, char **names) { return puts(values[0]) < 0; }

int main(void) {
  sqlite3 *db;
  const char *script =
      "create table item(id integer primary key, kind, label);"
      "with recursive n(i) as (select 1 union all select i + 1 from n where i < 8000)"
      "  insert into item select i, i * i % 211, printf('%x', i * 2654435761 % 1000003) from n;"
      "create index by_label on item(label);"
      "select count(*) from item a join item b on b.label = substr(a.label, 2);"
      "select max(label) from item group by kind order by sum(id) limit 3;"
      "delete from item where label like '%a%';"
      "select total(kind) from item;";
  return sqlite3_open(":memory:", &db) || sqlite3_exec(db, script, show, 0, 0);
}
