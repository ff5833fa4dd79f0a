{
  description = "Model Context Protocol server for Forgejo and Gitea";

  outputs = { self, nixpkgs }: {
    packages = nixpkgs.lib.genAttrs [ "x86_64-linux" "aarch64-linux" ] (system: {
      default = nixpkgs.legacyPackages.${system}.callPackage ./package.nix { };
    });
    nixosModules.default = ./module.nix;
  };
}
