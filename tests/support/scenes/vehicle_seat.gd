extends NsVehicle
## A car with a seat. Its action "Drive" has "Keep Slot" on, and names a "Seat" and an exit, so the
## action gets the driver in and out. This script only hands over the controls.

var _driver: KCC


func _on_drive_occupied(user: KCC) -> void:
	_driver = user
	user.controller_changed.connect(_follow_driver)
	_follow_driver()


func _on_drive_vacated(_user: KCC) -> void:
	if is_instance_valid(_driver):
		_driver.controller_changed.disconnect(_follow_driver)
	_driver = null
	controller_peer = CONTROLLER_NONE


func _follow_driver() -> void:
	var peer := _driver.controller_peer
	controller_peer = _driver.get_multiplayer_authority() if peer == CONTROLLER_AUTHORITY else peer
