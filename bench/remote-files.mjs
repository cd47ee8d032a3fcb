// Remote files through a link with 50 ms of round trip, beside OpenSSH's sftp.

import { goBench } from './support.mjs'

const PACKAGE = './handlers/remote/files'
const feature = 'remote-files'

export default async function () {
  const small = goBench(PACKAGE, 'SmallFiles', '5x')
  const large = goBench(PACKAGE, 'LargeFile', '3x')
  const trips = (input, name, most) => {
    const ours = small[`SmallFiles/${name}`]['trips/op']
    // The fraction is the work at both ends.
    return { feature, via: 'go', input, ours, unit: 'round trips', ...(most && { target: `at most ${most}`, met: Math.floor(ours) <= most }) }
  }
  const milliseconds = (name) => large[`LargeFile/${name}`]['ns/op'] / 1e6
  const beside = (input, name, sftp) => {
    const [ours, baseline] = [milliseconds(name), milliseconds(`sftp-${sftp}`)]
    return { feature, via: 'go', input, ours, baseline, baselineName: `sftp ${sftp}`, unit: 'ms', target: 'no slower', met: ours <= baseline }
  }
  return [
    trips('read 4 KB, never seen before', 'first-read', 3),
    trips('read 4 KB, after a grep, glob, ls or read', 'read', 3),
    trips('ten first reads at once', 'ten-first-reads', 3),
    trips('edit 4 KB', 'edit', 6),
    trips('create 4 KB', 'create'),
    trips('list a folder', 'ls'),
    trips('grep a small folder', 'grep'),
    beside('fetch 20 MB', 'get', 'get'),
    beside('read a window of 20 MB', 'window', 'get'),
    beside('create 20 MB', 'put', 'put'),
    beside('replace 20 MB in place, with a safety copy', 'replace', 'put'),
  ]
}
