// Runs script.lua. The library's headers are not at hand when this is compiled.
typedef struct lua_State lua_State;
lua_State *luaL_newstate(void);
void luaL_openlibs(lua_State *);
int luaL_loadfilex(lua_State *, const char *, const char *);
int lua_pcallk(lua_State *, int, int, int, long, void *);

int main(void) {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  return luaL_loadfilex(state, "script.lua", 0) || lua_pcallk(state, 0, 0, 0, 0, 0);
}
