class_name UnderDocumented
extends RefCounted
## Proves that the help's test finds a member with no description.

var bare := 0
