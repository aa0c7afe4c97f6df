package client

import (
	"context"
	"fmt"
	"net/url"

	"github.com/gatelog/gatelog/gate/api"
)

// WitnessRequest returns the add-checkpoint request for the offline witness of
// that name. oldSize is the size that it last cosigned, or nil for the gate's record of it.
func (r *Reader) WitnessRequest(ctx context.Context, name string, oldSize *uint64) ([]byte, error) {
	path := "/v1/witnesses/" + url.PathEscape(name) + "/request"
	if oldSize != nil {
		path += fmt.Sprintf("?old=%d", *oldSize)
	}
	return r.read(ctx, path)
}

// ImportCosignatures hands the gate a checkpoint that an offline witness has cosigned.
func (c *Client) ImportCosignatures(ctx context.Context, checkpoint []byte) (*api.Imported, error) {
	imported := new(api.Imported)
	return imported, c.call(ctx, request{path: "/v1/cosignatures", body: checkpoint}, nil, imported)
}
