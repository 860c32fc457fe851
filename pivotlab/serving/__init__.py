"""What `pivotlab up` needs: a prepared data folder and the processes that serve it."""
