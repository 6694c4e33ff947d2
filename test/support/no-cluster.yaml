# The tests' kubeconfig, unless one brings its own.
apiVersion: v1
kind: Config
