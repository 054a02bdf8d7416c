# @package _global_
# The default recipe of config.yaml, under a name, so that a sweep can list it beside others.
{}
