from django.urls import path

from webapp.shapes import views

urlpatterns = [
    path("shapes", views.set_list, name="shape-sets"),
    path("shapes/<int:set_id>", views.set_page, name="shape-set"),
    path("shapes/<int:set_id>/scans", views.add_scans, name="add-scans"),
    path("shapes/<int:set_id>/confirm", views.confirm_units, name="confirm-units"),
    path("shapes/<int:set_id>/delete", views.delete_set, name="delete-shape-set"),
    path("shapes/<int:set_id>/pieces.zip", views.download_pieces, name="download-pieces"),
    path("shapes/scans/<int:scan_id>/remove", views.remove_scan, name="remove-scan"),
]
