"""The ids of the Timelines page."""

from enum import StrEnum


class Id(StrEnum):
    KIND = "timelines-kind"
    KIND_FIELD = "timelines-kind-field"
    BASIS = "timelines-basis"

    HANDOVER = "timelines-handover"
    STAY = "timelines-stay"
    ASIDE = "timelines-aside"

    CLUSTERS_ANSWER = "timelines-clusters-answer"
    CLUSTERS_PART = "timelines-clusters-part"
    PROFILE_PART = "timelines-profile-part"
    FLOWS_PART = "timelines-flows-part"
    PICKED = "timelines-picked"
    CLUSTERS = "timelines-clusters"
    TO_RENAME = "timelines-to-rename"
    NEW_NAME = "timelines-new-name"
    RENAME = "timelines-rename"
    RENAMED = "timelines-renamed"
    PROFILE = "timelines-profile"
    STACKED = "timelines-stacked"
    FLOWS = "timelines-flows"

    FITTING_ANSWER = "timelines-fitting-answer"
    ELBOW_PART = "timelines-elbow-part"
    KMEANS_PART = "timelines-kmeans-part"
    PARAMETER = "timelines-parameter"
    SETS = "timelines-sets"
    ELBOW = "timelines-elbow"
    KMEANS = "timelines-kmeans"
    SHARED = "timelines-shared"

    TABLES_PART = "timelines-tables-part"
    TABLE = "timelines-table"
