package sftpfs

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/pkg/sftp"
)

// NewClient starts the SFTP client that a [Remote] needs, on a server's output and input.
func NewClient(fromServer io.Reader, toServer io.WriteCloser) (*sftp.Client, error) {
	return sftp.NewClientPipe(fromServer, &packetWriter{WriteCloser: toServer})
}

// packetWriter sends each packet in one write, and has private copies created
// with mode 0600. The library cannot pass a mode to open, and a chmod would
// come one round trip after another user could have opened the file.
type packetWriter struct {
	io.WriteCloser
	pending []byte // the library writes under its own lock
}

func (w *packetWriter) Write(part []byte) (int, error) {
	const lengthBytes = 4
	w.pending = append(w.pending, part...)
	if len(w.pending) < lengthBytes || len(w.pending) < lengthBytes+int(binary.BigEndian.Uint32(w.pending)) {
		return len(part), nil
	}
	_, err := w.WriteCloser.Write(withPrivateMode(w.pending))
	w.pending = w.pending[:0]
	return len(part), err
}

// withPrivateMode takes a whole packet. An open request is: length, type, id,
// path, open flags, attribute flags, and the attributes that those announce.
func withPrivateMode(packet []byte) []byte {
	const typeOpen, flagBytes, hasPermissions, ownerOnly = 3, 4, 4, 0o600
	attributes := len(packet) - flagBytes
	if packet[4] != typeOpen || binary.BigEndian.Uint32(packet[attributes:]) != 0 ||
		!bytes.HasSuffix(packet[:attributes-flagBytes], []byte(privateSuffix)) {
		return packet
	}
	binary.BigEndian.PutUint32(packet, binary.BigEndian.Uint32(packet)+flagBytes)
	binary.BigEndian.PutUint32(packet[attributes:], hasPermissions)
	return binary.BigEndian.AppendUint32(packet, ownerOnly)
}
