from django.urls import path

from webapp.tools import views

urlpatterns = [
    path("runs/<int:run_id>/tools/<slug:kind>", views.start_tool, name="start-tool"),
    path("runs/<int:run_id>/task", views.task_from_fit, name="task-from-fit"),
]
