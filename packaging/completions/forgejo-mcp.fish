# The program itself supplies the words.
complete -c forgejo-mcp -f -a '(forgejo-mcp complete -- (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'
complete -c forgejo-mcp -l config -l workspace -r -F
