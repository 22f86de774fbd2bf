extends KCC


func _physics_process(_delta: float) -> void:
	var stick := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	set_input_direction(global_basis * Vector3(stick.x, 0, stick.y))
	set_input(&"sprint", Input.is_action_pressed("ui_page_up"))
	if Input.is_action_just_pressed("ui_select"):
		jump()
	if Input.is_action_just_pressed("ui_accept"):
		$NsInteractionComponent.begin_interact()
