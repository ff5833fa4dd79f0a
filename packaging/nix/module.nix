# The daemon as a NixOS service. It runs the unit that the package ships, so the two are hardened alike.
{ config, lib, pkgs, ... }:

let
  cfg = config.services.forgejo-mcp;
  json = pkgs.formats.json { };
  # The Nix store is readable by everybody, so a secret must not be written in the settings.
  holdsSecret = value:
    builtins.isAttrs value && builtins.any
      (key: builtins.elem key [ "token" "elevatedToken" "bearerToken" "clientSecret" ] && builtins.isString value.${key}
        || holdsSecret value.${key})
      (builtins.attrNames value);
in
{
  options.services.forgejo-mcp = {
    enable = lib.mkEnableOption "the MCP server for Forgejo and Gitea";
    package = lib.mkOption {
      type = lib.types.package;
      default = pkgs.callPackage ./package.nix { };
      description = "The package to run.";
    };
    credentials = lib.mkOption {
      type = lib.types.attrsOf lib.types.str;
      default = { };
      example = { forge-token = "/run/secrets/forge-token"; };
      description = "Secret files by name. The daemon finds each at /run/credentials/forgejo-mcp.service/NAME.";
    };
    settings = lib.mkOption {
      type = json.type;
      default = { };
      example.connections.work = {
        baseUrl = "https://git.example.com";
        tokenFile = "/run/credentials/forgejo-mcp.service/forge-token";
      };
      description = "The content of the configuration file.";
    };
  };

  config = lib.mkIf cfg.enable {
    assertions = [{
      assertion = !holdsSecret cfg.settings;
      message = "services.forgejo-mcp.settings holds a secret. Give it in credentials, and name its file instead.";
    }];
    users.users.forgejo-mcp = { isSystemUser = true; group = "forgejo-mcp"; };
    users.groups.forgejo-mcp = { };
    environment.systemPackages = [ cfg.package ];
    environment.etc."forgejo-mcp/config.json".source = json.generate "forgejo-mcp.json" cfg.settings;
    systemd.packages = [ cfg.package ];
    systemd.services.forgejo-mcp = {
      wantedBy = [ "multi-user.target" ];
      restartTriggers = [ (builtins.toJSON cfg.settings) ];
      # An empty value clears what the shipped unit sets.
      serviceConfig = {
        ExecReload = [ "" "${pkgs.coreutils}/bin/kill -HUP $MAINPID" ];
        LoadCredential = [ "" ] ++ map (name: "${name}:${cfg.credentials.${name}}") (builtins.attrNames cfg.credentials);
      };
    };
  };
}
