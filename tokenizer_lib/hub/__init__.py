"""The only code that talks to the Hub. Import the module for the job: each loads its client late."""
