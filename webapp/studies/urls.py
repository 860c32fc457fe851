from django.urls import path

from webapp.runs.services import ACTIONS
from webapp.runs.views import control
from webapp.studies import views
from webapp.studies.models import StudySweep

urlpatterns = [
    path("studies", views.study_list, name="studies"),
    path("studies/<int:study_id>", views.study_page, name="study"),
    path("studies/<int:study_id>/report.html", views.export_report, name="study-report"),
    path("studies/<int:study_id>/results.csv", views.export_results, name="study-results"),
    *(
        path(f"studies/<int:item_id>/{action}", control, {"model": StudySweep, "action": action}, f"{action}-study")
        for action in ACTIONS
    ),
]
