package listen

import "github.com/spf13/cobra"

// AddTLSFlags gives cmd the flags that say how connections are protected.
func (o *Options) AddTLSFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.CertFile, "tls-cert", "", "serve TLS with the certificate in this PEM `file`")
	cmd.Flags().StringVar(&o.KeyFile, "tls-key", "", "the PEM `file` of the certificate's key")
	cmd.Flags().BoolVar(&o.BehindProxy, "behind-proxy", false, "serve plain HTTP beyond loopback, for a proxy that adds TLS")
}
