"""Jobs that span packages. Only these and the command line may import everything."""
