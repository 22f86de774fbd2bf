extends KCC
## A character that the server's scripts play, and that takes any pickup.


func add_item(_item: String) -> bool:
	return true
