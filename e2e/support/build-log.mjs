// A build that prints 32,000 lines, about 2 MB, and fails at line 16,000.

export const BURIED_ERROR = "src/net/socket.c:412:9: error: 'retry_limit' undeclared (first use in this function)"

export const FAILING_BUILD = `#!/bin/sh
awk -v error="${BURIED_ERROR}" 'BEGIN {
  for (n = 1; n <= 32000; n++) print (n == 16000 ? error : sprintf("[%5d/32000] Building C object src/module_%03d/unit_%05d.c.o", n, n % 211, n))
}'
exit 2
`
