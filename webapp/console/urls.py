from django.urls import path

from webapp.console import views

urlpatterns = [
    path("cells", views.cell_list, name="cells"),
    path("cells/new", views.edit_cell, name="new-cell"),
    path("cells/upload", views.upload_cell, name="upload-cell"),
    path("cells/<int:cell_id>", views.console, name="console"),
    path("cells/<int:cell_id>/edit", views.edit_cell, name="edit-cell"),
    path("cells/<int:cell_id>/download", views.download_cell, name="download-cell"),
    path("cells/<int:cell_id>/tags", views.printable_tags, name="cell-tags"),
    path("cells/<int:cell_id>/log", views.cell_log, name="cell-log"),
    path("cells/<int:cell_id>/connect", views.connect, name="connect-cell"),
    path("cells/<int:cell_id>/disconnect", views.disconnect, name="disconnect-cell"),
    path("cells/<int:cell_id>/stop", views.stop, name="stop-cell"),
    path("runs/<int:run_id>/confirm", views.confirm_trial, name="confirm-trial"),
]
