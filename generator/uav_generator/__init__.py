"""Seeds in, frozen splits and manifests out."""
