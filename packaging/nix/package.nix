{ lib, stdenv, pkg-config, libuv, llhttp, mbedtls, libsodium, yajl, minizip, zlib, pcre2, libyaml, uriparser, sqlite, cmocka }:

stdenv.mkDerivation {
  pname = "forgejo-mcp";
  version = builtins.head (builtins.match ".*PROGRAM_VERSION \"([^\"]*)\".*" (builtins.readFile ../../src/base/version.h));
  src = ../..;

  nativeBuildInputs = [ pkg-config ];
  buildInputs = [ libuv llhttp mbedtls libsodium yajl minizip zlib pcre2 libyaml uriparser sqlite cmocka ];
  makeFlags = [ "PREFIX=${placeholder "out"}" "LINK=shared" ];

  meta = {
    description = "Model Context Protocol server for Forgejo and Gitea";
    license = lib.licenses.mit;
    mainProgram = "forgejo-mcp";
    platforms = lib.platforms.linux;
  };
}
