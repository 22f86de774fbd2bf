@tool
extends "rig.gd"

const Templates := preload("res://addons/ns_gameplay/editor/templates.gd")


func test_the_new_script_dialog_offers_the_installed_templates():
	var tools := part_of_editor("NsEditorPlugin").get_child(0)
	tools._install_templates()
	var dialog: ScriptCreateDialog = add(ScriptCreateDialog.new())
	for template in Templates.ALL:
		var path := "res://from_" + template.resource_path.get_file()
		dialog.config(template.get_instance_base_type(), path)
		dialog.popup_centered()
		await frames(2)
		dialog.get_ok_button().pressed.emit()
		await frames(2)
		var body := template.source_code.substr(template.source_code.find("extends"))
		check_eq(FileAccess.get_file_as_string(path).strip_edges(), body.strip_edges())


func test_installing_again_keeps_a_changed_template():
	var path := "res://other_templates/KCC/player.gd"
	check_eq(Templates.install("res://other_templates"), OK)
	FileAccess.open(path, FileAccess.WRITE).store_string("mine")
	check_eq(Templates.install("res://other_templates"), OK)
	check_eq(FileAccess.get_file_as_string(path), "mine")
